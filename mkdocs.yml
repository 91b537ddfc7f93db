site_name: covary
theme: readthedocs
strict: true
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            heading_level: 3
            inherited_members: [plot, to_html]
            show_bases: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - Guides:
      - scan.md
      - credit.md
      - blocks.md
      - markets.md
      - report.md
      - files.md
      - scale.md
      - other-tools.md
  - Methods:
      - methods/scan.md
      - methods/series.md
      - methods/blocks.md
      - methods/selection.md
  - Benchmarks:
      - benchmarks/index.md
      - benchmarks/scan.md
      - benchmarks/series.md
      - benchmarks/blocks.md
      - benchmarks/selection.md
      - benchmarks/scale.md
      - benchmarks/report.md
  - reference.md
  - contributing.md
