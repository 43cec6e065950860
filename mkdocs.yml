site_name: gibbsmix
site_description: Exact Bayesian mixture models, from a raw customer file to segments you can trust
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences]
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: {warn_missing_types: false}
            heading_level: 3
            members_order: source
            show_if_no_docstring: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - Getting started: index.md
  - Guides:
      - Segmenting customers: segments.md
      - Presenting segments: presenting.md
      - Order lines: orders.md
      - Segments by what people buy: baskets.md
      - Rules and SQL: warehouse.md
      - Keeping segments up to date: crm.md
      - What a campaign did: campaigns.md
      - Tables: tables.md
      - Surveys: surveys.md
      - Choosing and comparing priors: priors.md
      - Regression and conditioning: regression.md
      - Diagnostics: diagnostics.md
      - ArviZ: arviz.md
      - Plots and the report: plots.md
      - Coming from BNPmix: bnpmix.md
      - scikit-learn: scikit-learn.md
  - Reference:
      - API: api.md
      - Command line: command-line.md
      - Files, long runs and limits: files.md
      - The model and the samplers: model.md
      - Performance: performance.md
      - Validation: validation.md
      - Architecture: architecture.md
