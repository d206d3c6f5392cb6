"""Sixteen MuJoCo simulations in different colours, each steered by what its own camera sees.

python examples/mujoco_cameras.py        # needs the mujoco extra; writes mujoco_cameras.png
"""
# pyright: reportAttributeAccessIssue=false

import mujoco
import numpy as np
from PIL import Image

import vitrail

XML = """<mujoco>
  <option timestep="0.01"/> <statistic extent="3"/> <visual> <headlight ambient=".4 .4 .4"/> </visual>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".3 .5 .8" rgb2=".9 .9 1" width="32"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1=".7 .7 .7" rgb2=".5 .5 .5" width="128" height="128"/>
    <material name="tiles" texture="tiles" texrepeat="2 2"/>
  </asset>
  <worldbody>
    <light directional="true" dir=".4 .3 -1"/> <geom name="floor" type="plane" size="0 0 1" material="tiles"/>
    <body pos="2 0 1"> <freejoint/> <geom name="ball" size=".25"/> </body>
    <body pos="0 0 .5"> <joint name="pan" axis="0 0 1" damping="2"/>
      <geom name="nose" type="capsule" fromto="0 0 0 .6 0 0" size=".04" rgba="1 .6 .1 1"/>
      <camera name="eye" pos="0 0 .25" xyaxes="0 -1 0 .2 0 1" fovy="70"/>
    </body>
  </worldbody>
  <actuator> <velocity joint="pan" kv="5"/> </actuator>
</mujoco>"""
WORLDS, SIDE, STEPS = 16, 64, 8

model, random = mujoco.MjModel.from_xml_string(XML), np.random.default_rng(0)
datas = [mujoco.MjData(model) for _ in range(WORLDS)]
for data in datas:
    data.qpos[1], data.qvel[1] = random.uniform(-1, 1, 2)

with vitrail.Main.setup(["--headless"]) as main, vitrail.MujocoScene(main, model, worlds=WORLDS) as sim:
    assert sim.worlds
    sim.worlds["ball"].tints = random.random((WORLDS, 3)) ** 2
    sim.worlds["floor"].tints = random.uniform(0.4, 1, (WORLDS, 3))
    for step in range(STEPS):
        for data in datas:
            mujoco.mj_step(model, data, nstep=12)
        sim.update(datas)
        frames = sim.render("eye", size=(SIDE, SIDE), outputs=("color", "depth", "id"))

        is_ball = frames.id == model.geom("ball").id + 1
        areas = is_ball.sum(axis=(1, 2)).clip(1)
        offsets = is_ball.sum(axis=1) @ np.linspace(-1, 1, SIDE) / areas  # to the right of each picture's middle
        for data, offset in zip(datas, offsets, strict=True):
            data.ctrl[0] = -6 * offset

        if step == STEPS - 1:
            print("Metres to each ball:", ((frames.depth * is_ball).sum(axis=(1, 2)) / areas).round(2))
            sheet = frames.color.reshape(4, 4, SIDE, SIDE, 4).swapaxes(1, 2).reshape(4 * SIDE, 4 * SIDE, 4)
            Image.fromarray(sheet).save("mujoco_cameras.png")
