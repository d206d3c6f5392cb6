"""A stage on the null device, for tests that look at commands and counts instead of pictures."""

from contextlib import closing, contextmanager
from dataclasses import replace
from types import SimpleNamespace

from vitrail.servers.rendering.device.commands import RenderPass, WriteBuffer, WriteTexture
from vitrail.servers.rendering.device.interface import AdapterType
from vitrail.servers.rendering.device.null import LEAST_LIMITS, NullDevice
from vitrail.servers.rendering.device.validation import ValidatingDevice
from vitrail.servers.rendering.server import RenderingServer

from tests.support.stage import Stage

USUAL_LIMITS = replace(LEAST_LIMITS, max_texture_size=16384)


class NullStage(Stage):
    def __init__(self, server, device):
        super().__init__(SimpleNamespace(rendering_server=server, startup=SimpleNamespace(rendering_method="")))
        self.device = device

    def commands(self, *arguments, **options):
        """Those of one more frame."""
        self.device.commands.clear()
        self.draw(*arguments, **options)
        return list(self.device.commands)

    @property
    def info(self):
        return self.server.get_rendering_info()


@contextmanager
def null_stage(method="forward_plus", limits=USUAL_LIMITS, validated=True, options=None, adapter=AdapterType.OTHER):
    device = NullDevice(limits)
    device.adapter = replace(device.adapter, type=adapter)
    server = RenderingServer(
        ValidatingDevice(device) if validated else device, driver="null", method=method, options=options
    )
    with closing(server), NullStage(server, device) as stage:
        yield stage


def uploads(commands):
    return [command for command in commands if isinstance(command, WriteBuffer | WriteTexture)]


def render_passes(commands, label=None):
    return [command for command in commands if isinstance(command, RenderPass) and label in (None, command.label)]
