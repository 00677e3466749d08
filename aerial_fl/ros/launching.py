"""What the launch files do. Like `processes`, it needs nothing but the standard library and ROS 2."""

import os
import shlex
import subprocess
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown, TimerAction
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from aerial_fl.ros.processes import STOP_GRACE_S, Process, Swarm

_ARGUMENTS = {
    "scenario": (None, "A preset, or the path of a YAML file."),
    "drone": (None, "This drone's id in the scenario."),
    "set": ("", "Settings to override, as 'KEY=VALUE KEY=VALUE'."),
    "out": ("", "Where to write; by default a folder in runs/."),
    "resume": ("false", "Go on with the run in the `out` folder."),
    "namespace": ("", "A namespace for every node and topic."),
    "params_file": ("", "ROS parameters, which override the scenario's settings."),
}


def swarm_launch() -> LaunchDescription:
    """A whole simulated swarm on this machine."""
    arguments = _declare("scenario", "set", "out", "resume", "namespace", scenario="demo")
    return LaunchDescription([*arguments, OpaqueFunction(function=_start_swarm)])


def fog_launch() -> LaunchDescription:
    """The fog of a real fleet."""
    arguments = _declare("scenario", "set", "out", "resume", "namespace", "params_file")
    return LaunchDescription([*arguments, OpaqueFunction(function=_start_one, args=["fog"])])


def drone_launch() -> LaunchDescription:
    """One drone of a real fleet."""
    arguments = _declare("scenario", "drone", "set", "out", "namespace", "params_file")
    return LaunchDescription([*arguments, OpaqueFunction(function=_start_one, args=["drone"])])


def _declare(*names: str, **defaults: str) -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument(
            name,
            default_value=defaults.get(name, _ARGUMENTS[name][0]),
            description=_ARGUMENTS[name][1],
            choices=["true", "false", "True", "False"] if name == "resume" else None,
        )
        for name in names
    ]


def _command(context: LaunchContext, name: str) -> list[str]:
    """`aerial-fl NAME` with the launch's arguments, on the interpreter that the package was built with."""
    given = context.launch_configurations
    command = [ExecutableInPackage("aerial-fl", "aerial_fl").perform(context), name, given["scenario"]]
    command += [f"--set={assignment}" for assignment in shlex.split(given["set"])]
    command += [f"--out={given['out']}"] if given["out"] else []
    if name == "drone":
        return [*command, f"--id={given['drone']}"]
    return command + (["--resume"] if given["resume"].lower() == "true" else [])


def _start_swarm(context: LaunchContext) -> list[Any]:
    prepared = subprocess.run(_command(context, "prepare"), stdout=subprocess.PIPE, text=True, check=False)
    if prepared.returncode:
        raise RuntimeError("the swarm was not started; the message above says why")
    return _nodes(context, Swarm.from_json(prepared.stdout.splitlines()[-1]), [])


def _start_one(context: LaunchContext, kind: Any) -> list[Any]:
    params_file = context.launch_configurations["params_file"]
    alone = Swarm([Process(kind, kind, _command(context, kind))], environment={}, linger_s=0.0)
    return _nodes(context, alone, ["--params-file", params_file] if params_file else [])


def _nodes(context: LaunchContext, swarm: Swarm, ros_arguments: list[str]) -> list[Node]:
    """The launch ends when its processes do, and fails when the run does."""

    def on_exit(process: Process, code: int, context: LaunchContext) -> list[Any]:
        if context.is_shutdown:
            return []
        if swarm.exited(process, code):
            raise RuntimeError(f"the {process.name} process ended with {code}, so the run cannot go on")
        if swarm.all_exited:
            return [Shutdown(reason="the run is over")] if len(swarm.processes) > 1 else []
        if process.kind == "fog":
            return [TimerAction(period=swarm.linger_s, actions=[Shutdown(reason="the run is over")])]
        return [LogInfo(msg=f"the others go on without {process.name}")] if code else []

    return [
        Node(
            executable=process.command[0],
            arguments=[*process.command[1:], f"--launcher={os.getpid()}"],
            ros_arguments=ros_arguments or None,
            exec_name=process.name,
            namespace=context.launch_configurations["namespace"] or None,
            additional_env=swarm.environment | {"PYTHONUNBUFFERED": "1"},
            output="screen",
            sigterm_timeout=str(STOP_GRACE_S),
            on_exit=lambda event, context, process=process: on_exit(process, event.returncode, context),
        )
        for process in swarm.processes
    ]
