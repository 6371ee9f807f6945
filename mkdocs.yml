site_name: shrinkwave
site_description: Denoise signals, images and volumes, and fit sparse regressions.
site_dir: build/site
strict: true
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/root_pages.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, src]

nav:
  - Home: index.md
  - gallery.md
  - Denoising: [methods.md, axes.md, noise.md, measuring.md, reports.md, large-data.md, signals.md, images.md]
  - Files: [files.md, tables.md]
  - regression.md
  - Reference: [api.md, theory.md, migrating.md, performance.md, CHANGELOG.md]
  - Development: [CONTRIBUTING.md, architecture.md]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer, search.highlight]

markdown_extensions:
  - toc:
      permalink: true
      toc_depth: 3
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false
