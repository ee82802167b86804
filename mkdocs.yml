site_name: rover-envs
site_description: Fast PettingZoo environments for multi-agent credit assignment
use_directory_urls: false # so that the built site also opens from a folder

theme:
  name: material
  font: false # web fonts would come from another host
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.top]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      toggle: { icon: material/weather-sunny, name: Switch to light mode }

hooks: [manual/hooks.py]
watch: [README.md, CHANGELOG.md]

plugins:
  - search

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as on GitHub

validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn

nav:
  - Home: index.md
  - Environments:
      - Interfaces: api.md
      - Rovers: rovers.md
      - Scenarios: scenarios.md
      - Other labs' domains: labs.md
      - Predator/prey: predator_prey.md
  - Rewards:
      - Credit assignment: credit.md
      - Team rules and episodes: extending.md
  - Baselines:
      - Rover learners: learners.md
      - OpenMAS agents: openmas.md
      - Sweeps: sweeps.md
  - Trainers:
      - Choosing a trainer: trainers.md
      - The vector env: vector.md
      - PPO in one file: cleanrl.md
      - BenchMARL: benchmarl.md
      - TorchRL: torchrl.md
      - Stable-Baselines3: sb3.md
      - RLlib: rllib.md
  - Findings:
      - The two papers: reproduction.md
      - Communication: communication.md
      - Performance: performance.md
  - Project:
      - Architecture: architecture.md
      - Changelog: changelog.md
