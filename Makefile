# make demo [VIDEO=clip.mp4 BOX=x,y,w,h] [TRACKER=mil]    track a clip through real ROS 2 processes
# make test [STACK=jazzy|kilted|oldest|system]            run ruff, mypy and pytest
# make lock                                               pin each stack's newest releases
#
# Each builds what it needs under .venv-*. STACK=system is the ROS 2 that this shell has sourced,
# and the default where there is one; the other stacks are ROS 2 wheels for x86-64 Linux.

ifndef STACK
STACK := $(shell python3 -c 'import rclpy, cv_bridge' 2>/dev/null && echo system || echo jazzy)
endif
ifeq ($(filter $(STACK),jazzy kilted oldest system),)
$(error STACK is jazzy, kilted, oldest or system, not '$(STACK)')
endif

VENV := .venv-$(STACK)
UV := .venv-uv/bin/uv
# uv finds a Python in this range, or downloads one.
PYTHON ?= $(if $(filter oldest,$(STACK)),3.10,>=3.10,<3.13)

# Without bytecode, each process that a test starts would compile all of Numba's source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lock
.DELETE_ON_ERROR:

# The shell reads these from its environment, so any file name is safe.
export VIDEO BOX TRACKER
demo: $(VENV)/ready
	@$(VENV)/bin/python -m sparse_tracker_ros.ros.tools.demo \
		$${VIDEO:+"--video=$$VIDEO"} $${BOX:+"--box=$$BOX"} $${TRACKER:+"--tracker=$$TRACKER"}

# ROS 2's own pytest plugins do not load under a current pytest.
test: export PYTEST_DISABLE_PLUGIN_AUTOLOAD := 1
test: $(VENV)/ready
	$(VENV)/bin/python -m ruff check .
	$(VENV)/bin/python -m mypy --cache-dir .mypy_cache/$(STACK)
	$(VENV)/bin/python -m pytest

lock: COMPILE = $(UV) pip compile --quiet --upgrade --no-annotate --python-version 3.10 \
	--custom-compile-command 'make lock'
lock: $(UV)
	$(COMPILE) --universal requirements/jazzy.in -o requirements/jazzy.txt
	$(COMPILE) --universal requirements/kilted.in -o requirements/kilted.txt
	$(COMPILE) requirements/oldest.in -o requirements/oldest.txt

$(UV):
	python3 -m venv .venv-uv
	.venv-uv/bin/pip install --quiet uv==0.14.0

ifeq ($(STACK),system)

# NumPy stays at the system's release, which cv_bridge and OpenCV were compiled against.
$(VENV)/ready: requirements/system.in requirements/checks.in
	python3 -m venv --clear --system-site-packages $(VENV)
	$(VENV)/bin/python -m pip install --quiet -r $< \
		"numpy==$$(python3 -c 'import numpy; print(numpy.__version__)')"
	touch $@

else

# The wheels must not meet the libraries of a ROS 2 that this shell has sourced.
unexport AMENT_PREFIX_PATH LD_LIBRARY_PATH PYTHONPATH RMW_IMPLEMENTATION ROS_DISTRO

$(VENV)/ready: requirements/$(STACK).txt | $(UV)
	@test "$$(uname -sm)" = 'Linux x86_64' || { \
		echo 'The ROS 2 wheels are for x86-64 Linux: source a ROS 2 that has cv_bridge.'; exit 1; }
	$(UV) venv --quiet --clear --no-project --python '$(PYTHON)' $(VENV)
	$(UV) pip sync --quiet --python $(VENV) $<
	touch $@

# The stacks' OpenCV has no windows. The test that drags a box borrows one that has.
ifneq ($(shell command -v Xvfb),)
test: export WINDOW_OPENCV := $(CURDIR)/.venv-window
test: .venv-window/ready
endif

.venv-window/ready: requirements/window.txt | $(VENV)/ready
	$(UV) pip install --quiet --no-deps --python $(VENV) --target $(@D) -r $<
	touch $@

endif
