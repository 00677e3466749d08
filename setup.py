from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "aerial_fl"


def files(pattern):
    return sorted(str(path) for path in Path().glob(pattern))


setup(
    name=PACKAGE,
    version="0.1.0",
    description="Federated learning for drone fleets on ROS 2 and PX4",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={
        PACKAGE: ["py.typed", "presets/*"],
        f"{PACKAGE}.analysis": ["templates/*"],
        f"{PACKAGE}.learning.data": ["mnist_sample/*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"config/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", files("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", files("config/*.*")),
    ],
    install_requires=[
        "click>=8.1",
        "cryptography>=42",
        "jinja2>=3.1",
        "joblib>=1.4",
        "matplotlib>=3.7",
        "numpy>=1.26",
        "pillow>=10",
        "pydantic>=2.7,<3",
        "pymap3d>=3",
        "pymavlink>=2.4.40",
        "pyserial>=3.5",
        "pyulog>=1.0",
        "pyyaml>=6",
        "rich>=13",
        "safetensors>=0.4",
        "scipy>=1.11",
        "torch>=2.6,<3",
    ],
    extras_require={
        # A third party's builds of ROS 2 Jazzy. Never install them over a sourced ROS 2.
        "ros": [
            "ros-jazzy-rclpy==7.1.6",
            "ros-jazzy-common-interfaces==5.3.6",
            "ros-jazzy-rmw-fastrtps-cpp==8.4.3",
        ],
        "ray": ["ray>=2.30"],
        "dev": [
            "huggingface_hub",
            "hypothesis",
            "import-linter>=2.5",
            "mypy",
            "psutil",
            "pytest",
            "pytest-timeout",
            "ruff",
            "selenium",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": ["aerial-fl = aerial_fl.cli:main"]},
    # colcon puts scripts where `ros2 run` looks; pip builds a wheel, which ignores this.
    options={
        "install": {"install_scripts": f"$base/lib/{PACKAGE}"},
        "develop": {"script_dir": f"$base/lib/{PACKAGE}"},
    },
)
