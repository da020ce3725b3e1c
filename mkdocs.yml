site_name: leaveout
theme:
  name: readthedocs
  highlightjs: false
nav:
  - index.md
  - Conformal:
      - intervals.md
      - own-model.md
      - bounds.md
      - default-model.md
      - interval-methods.md
      - stable-models.md
      - time-series.md
      - groups-and-shift.md
      - drift.md
      - selection.md
      - sets.md
      - default-classifier.md
      - probabilities.md
      - risk.md
      - outliers.md
      - mapie.md
  - Other families:
      - voting.md
      - levelset.md
      - certify.md
  - Using the library:
      - install.md
      - conventions.md
      - reference.md
      - embedding.md
      - archive.md
      - benchmarks.md
      - architecture.md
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
