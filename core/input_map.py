"""Actions: names such as "jump" for whichever keys, buttons and sticks the user has bound to them."""

from .checks import UNIT, as_bool, as_number, require_type
from .dataclass import dataclass
from .errors import UsageError
from .input_bindings import Binding, Control, as_binding, readings_of
from .input_events import Event, InputEvent, InputEventAction

DEFAULT_DEADZONE = 0.2


@dataclass(slots=True)
class Action:
    bindings: list[Binding]
    deadzone: float


class InputMap:
    """The actions of `main.input.map`. An event to bind is an `InputEvent`, or text such as "space" or "joy_a"."""

    def __init__(self) -> None:
        self._actions: dict[str, Action] = {}

    def add_action(self, action: str, *events: InputEvent | str, deadzone: float = DEFAULT_DEADZONE) -> None:
        """Make an action, or replace the one of that name. An axis presses it once it is past `deadzone`."""
        require_type(action, str, "The action's name")
        bindings = list(dict.fromkeys(map(as_binding, events)))
        self._actions[action] = Action(bindings, as_number(deadzone, "deadzone", UNIT))

    def erase_action(self, action: str) -> None:
        self._find(action)
        del self._actions[action]

    def has_action(self, action: str) -> bool:
        return isinstance(action, str) and action in self._actions

    def get_actions(self) -> list[str]:
        return list(self._actions)

    def action_add_event(self, action: str, event: InputEvent | str) -> None:
        bindings = self._find(action).bindings
        if (binding := as_binding(event)) not in bindings:
            bindings.append(binding)

    def action_erase_event(self, action: str, event: InputEvent | str) -> None:
        found, binding = self._find(action), as_binding(event)
        found.bindings = [each for each in found.bindings if each != binding]

    def action_get_events(self, action: str) -> list[str]:
        """As text, which `add_action` and the settings take back."""
        return list(map(str, self._find(action).bindings))

    def action_get_deadzone(self, action: str) -> float:
        return self._find(action).deadzone

    def action_set_deadzone(self, action: str, deadzone: float) -> None:
        self._find(action).deadzone = as_number(deadzone, "deadzone", UNIT)

    def event_is_action(self, event: Event, action: str, exact_match: bool = False) -> bool:
        """Whether an event is a press, a repeat or a release of something that is bound to the action."""
        require_type(event, Event, "event")
        bindings, exact = self._find(action).bindings, as_bool(exact_match, "exact_match")
        if isinstance(event, InputEventAction):
            return event.action == action
        return any(
            binding.control == control and binding.accepts(device, modifiers, exact)
            for control, _, modifiers, device in readings_of(event)
            for binding in bindings
        )

    def _bound_to(self, controls: set[Control]) -> list[str]:
        return [name for name, action in self._actions.items() for each in action.bindings if each.control in controls]

    def _find(self, action: str) -> Action:
        if not self.has_action(action):
            raise UsageError(
                f"There is no action {action!r}. Add it under [input] in project.cfg, or with input.map.add_action. "
                f"There are: {', '.join(self._actions) or 'none'}."
            )
        return self._actions[action]
