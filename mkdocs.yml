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

extra_css: [site.css]
hooks: [manual/hooks.py]
watch: [README.md, CHANGELOG.md]

plugins:
  - search:
      separator: '[\s\-.,:=()\[\]"/]+' # so that a name is found inside a path or a call
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [manual/lazy_names.py]
            preload_modules: [rover_envs, predator_prey_env, baselines]
            filters: ["!^_", "^__call__$"]
            inherited_members: true
            show_source: false
            show_labels: false
            members_order: source
            show_attribute_values: false
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            separate_signature: true
            signature_crossrefs: true
            merge_init_into_class: true
            docstring_section_style: list

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as on GitHub

validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn

nav:
  - Start:
      - Overview: index.md
      - Tutorial: tutorial.md
      - Gallery: gallery.md
  - Environments:
      - Interfaces: api.md
      - Masks, graphs and entities: extras.md
      - Rovers: rovers.md
      - Scenarios: scenarios.md
      - State and observations of your own: own_task.md
      - Other labs' domains: labs.md
      - Predator/prey: predator_prey.md
      - The standard hunts: hunts.md
      - Open teams: open_teams.md
  - Rewards:
      - Credit assignment: credit.md
      - Team rules and episodes: extending.md
  - Baselines:
      - Learners: learners.md
      - The benchmark: benchmark.md
      - OpenMAS agents: openmas.md
  - Trainers:
      - Choosing a trainer: trainers.md
      - The vector env: vector.md
      - PPO in one file: cleanrl.md
      - BenchMARL: benchmarl.md
      - TorchRL: torchrl.md
      - Stable-Baselines3: sb3.md
      - RLlib: rllib.md
      - JAX: jax.md
  - Experiments:
      - Sweeps: sweeps.md
      - Figures and videos: figures.md
  - Findings:
      - The two papers: reproduction.md
      - Communication: communication.md
      - Performance: performance.md
  - Reference:
      - Settings: settings.md
      - rover_envs: reference/environments.md
      - credit: reference/credit.md
      - render: reference/render.md
      - Trainers' adapters: reference/trainers.md
      - predator_prey_env: reference/predator_prey.md
      - Baselines: reference/baselines.md
      - Experiments: reference/experiments.md
      - toolkit: reference/toolkit.md
  - Project:
      - Architecture: architecture.md
      - Changelog: changelog.md
