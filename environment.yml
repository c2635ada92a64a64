# In a checkout: micromamba create -f environment.yml
name: whitebook
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[lab]
