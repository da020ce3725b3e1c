site_name: leaveout
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: |
  *.py
  __pycache__/
nav:
  - Start:
      - index.md
      - install.md
      - tutorial.md
      - concepts.md
      - gallery.md
      - mapie.md
      - crepes.md
      - limits.md
  - Recipes:
      - recipes/booster.md
      - recipes/prices.md
      - recipes/decisions.md
      - recipes/forecasts.md
      - recipes/patients.md
      - recipes/serving.md
  - Intervals:
      - intervals.md
      - default-model.md
      - own-model.md
      - cross.md
      - bounds.md
      - interval-methods.md
      - stable-models.md
      - custom-stable-model.md
  - Classes and decisions:
      - sets.md
      - default-classifier.md
      - own-classifier.md
      - probabilities.md
      - risk.md
      - selection.md
      - outliers.md
  - Time, groups and shift:
      - time-series.md
      - groups-and-shift.md
      - drift.md
  - Voting:
      - voting.md
      - voting-refit.md
      - voting-functions.md
  - Level sets:
      - levelset.md
      - levelset-options.md
      - levelset-rules.md
  - Certificates:
      - certify.md
      - dependence.md
      - certify-more.md
  - In every family:
      - conventions.md
      - models.md
      - saving.md
      - serving.md
  - C++:
      - embedding.md
      - embedding-archives.md
      - embedding-families.md
  - Studies:
      - benchmarks.md
      - studies/default-model.md
      - studies/default-classifier.md
      - studies/own-model.md
      - studies/interval-methods.md
      - studies/decisions.md
      - studies/time-series.md
      - studies/new-rows.md
      - studies/voting.md
      - studies/levelset.md
      - studies/certify.md
      - studies/data.md
  - Reference:
      - reference.md
      - archive.md
      - architecture.md
      - bibliography.md
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
