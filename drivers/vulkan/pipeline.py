"""Graphics and compute pipelines."""

from contextlib import ExitStack
from typing import Any, NamedTuple

from ...servers.rendering.device.pipeline import ComputePipeline, Pipeline
from .adapter import PhysicalDevice
from .api import NULL, VK, Functions, Handle, Struct, array, check, ffi, string, struct
from .compiler import Stage, compile_glsl
from .conversions import BLEND_FACTORS, COMPARES, CULL_MODES, SHADER_STAGES, TOPOLOGIES, VERTEX_FORMATS
from .glsl import stage_sources

_RGBA = 0b1111  # VkColorComponentFlags


class VulkanPipeline(NamedTuple):
    handle: Handle
    layout: Handle


def create_pipeline(
    vk: Functions, pipeline: Pipeline | ComputePipeline, layout: Handle, physical: PhysicalDevice
) -> VulkanPipeline:
    what = f"pipeline {pipeline.label!r}"
    with ExitStack() as modules:

        def stage(name: Stage, source: str) -> dict[str, Any]:
            spirv = compile_glsl(source, name, pipeline.label)
            info = struct("VkShaderModuleCreateInfo", codeSize=len(spirv), pCode=ffi.from_buffer("uint32_t[]", spirv))
            module = vk.create("ShaderModule", info, f"the {name} shader of {what}")
            modules.callback(vk.destroy, "ShaderModule", module)
            return {
                "sType": VK.STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                "stage": SHADER_STAGES[name],
                "module": module,
                "pName": string("main"),
            }

        sources = stage_sources(
            pipeline, is_old_lavapipe=physical.is_old_lavapipe, tests_depth_late=physical.tests_depth_late
        )
        stages = [stage(name, source) for name, source in sources.items()]
        if isinstance(pipeline, ComputePipeline):
            create = vk.vkCreateComputePipelines
            info = struct("VkComputePipelineCreateInfo", stage=stages[0], layout=layout)
        else:
            create = vk.vkCreateGraphicsPipelines
            info = _graphics_info(pipeline, stages, layout, physical)
        created = ffi.new("VkPipeline*")
        check(create(vk.handle, NULL, 1, info, NULL, created), "create " + what)
        return VulkanPipeline(created[0], layout)


def _graphics_info(
    pipeline: Pipeline, stages: list[dict[str, Any]], layout: Handle, physical: PhysicalDevice
) -> Struct:
    targets = pipeline.targets
    return struct(
        "VkGraphicsPipelineCreateInfo",
        pNext=struct(
            "VkPipelineRenderingCreateInfo",
            colorAttachmentCount=len(targets.colors),
            pColorAttachmentFormats=array("VkFormat", [physical.formats[format] for format in targets.colors]),
            depthAttachmentFormat=physical.formats[targets.depth] if targets.depth else VK.FORMAT_UNDEFINED,
        ),
        stageCount=len(stages),
        pStages=array("VkPipelineShaderStageCreateInfo", stages),
        pVertexInputState=_vertex_input(pipeline),
        pInputAssemblyState=struct("VkPipelineInputAssemblyStateCreateInfo", topology=TOPOLOGIES[pipeline.topology]),
        pViewportState=struct("VkPipelineViewportStateCreateInfo", viewportCount=1, scissorCount=1),
        pRasterizationState=struct(
            "VkPipelineRasterizationStateCreateInfo",
            pNext=_line_rule(pipeline) if physical.bresenham_lines else NULL,
            cullMode=CULL_MODES[pipeline.cull],
            frontFace=VK.FRONT_FACE_CLOCKWISE if pipeline.clockwise else VK.FRONT_FACE_COUNTER_CLOCKWISE,
            depthBiasEnable=pipeline.depth_bias is not None,
            depthBiasConstantFactor=pipeline.depth_bias.constant if pipeline.depth_bias else 0.0,
            depthBiasSlopeFactor=pipeline.depth_bias.slope if pipeline.depth_bias else 0.0,
            lineWidth=1.0,
        ),
        pMultisampleState=struct("VkPipelineMultisampleStateCreateInfo", rasterizationSamples=targets.samples),
        pDepthStencilState=struct(
            "VkPipelineDepthStencilStateCreateInfo",
            depthTestEnable=targets.depth is not None and (pipeline.write_depth or pipeline.depth_compare != "always"),
            depthWriteEnable=targets.depth is not None and pipeline.write_depth,
            depthCompareOp=COMPARES[pipeline.depth_compare],
        ),
        pColorBlendState=_blending(pipeline),
        pDynamicState=struct(
            "VkPipelineDynamicStateCreateInfo",
            dynamicStateCount=2,
            pDynamicStates=array("VkDynamicState", [VK.DYNAMIC_STATE_VIEWPORT, VK.DYNAMIC_STATE_SCISSOR]),
        ),
        layout=layout,
    )


def _line_rule(pipeline: Pipeline) -> Struct:
    """Without multisampling, OpenGL lights one pixel for each step of a line. Vulkan's own rule fills a strip."""
    if pipeline.topology != "lines" or pipeline.targets.samples > 1:
        return NULL
    mode = VK.LINE_RASTERIZATION_MODE_BRESENHAM_EXT
    return struct("VkPipelineRasterizationLineStateCreateInfoEXT", lineRasterizationMode=mode)


def _vertex_input(pipeline: Pipeline) -> Struct:
    bindings = [
        (index, layout.stride, VK.VERTEX_INPUT_RATE_INSTANCE if layout.per_instance else VK.VERTEX_INPUT_RATE_VERTEX)
        for index, layout in enumerate(pipeline.vertex_layouts)
    ]
    attributes = [
        (attribute.location, index, VERTEX_FORMATS[attribute.format], attribute.offset)
        for index, layout in enumerate(pipeline.vertex_layouts)
        for attribute in layout.attributes
    ]
    return struct(
        "VkPipelineVertexInputStateCreateInfo",
        vertexBindingDescriptionCount=len(bindings),
        pVertexBindingDescriptions=array("VkVertexInputBindingDescription", bindings),
        vertexAttributeDescriptionCount=len(attributes),
        pVertexAttributeDescriptions=array("VkVertexInputAttributeDescription", attributes),
    )


def _blending(pipeline: Pipeline) -> Struct:
    state = {"colorWriteMask": _RGBA}
    if blend := pipeline.blend:
        state |= {
            "blendEnable": True,
            "srcColorBlendFactor": BLEND_FACTORS[blend.source],
            "dstColorBlendFactor": BLEND_FACTORS[blend.destination],
            "colorBlendOp": VK.BLEND_OP_ADD,
            "srcAlphaBlendFactor": BLEND_FACTORS[blend.source_alpha],
            "dstAlphaBlendFactor": BLEND_FACTORS[blend.destination_alpha],
            "alphaBlendOp": VK.BLEND_OP_ADD,
        }
    count = len(pipeline.targets.colors)
    states = array("VkPipelineColorBlendAttachmentState", [state] * count)
    return struct("VkPipelineColorBlendStateCreateInfo", attachmentCount=count, pAttachments=states)
