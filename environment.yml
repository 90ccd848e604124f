# The conda route. Run from the checkout: the dependencies are those of pyproject.toml.
name: skysift
channels: [conda-forge]
dependencies:
  - python=3.14
  - pip
  - pip:
      - --constraint requirements.lock
      - --editable .[dev]
