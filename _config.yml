title: Multiple testing with heavy tails
author: The mptlib developers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, _output, build, dist, "**.ipynb_checkpoints", tests]

# The site shows the stored outputs. `make test` proves that running the code gives the same.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false

sphinx:
  recursive_update: true
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, sphinx-mathjax-offline]
  local_extensions:
    mptbook: book/_ext
  config:
    myst_heading_anchors: 3
    numfig: false  # figure numbers would clash with those of the paper
    html_static_path: [book/_static]
    html_theme_options:
      navbar_persistent: []
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: code
    napoleon_use_ivar: true
