title: reprolib
author: the reprolib contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", _build, notebooks, out.ipynb, results]
execute:
  # Chapters are stored with their outputs. Pages that read result files ask to be run themselves.
  execute_notebooks: "off"
parse:
  myst_enable_extensions: [colon_fence, dollarmath]
sphinx:
  extra_extensions: [sphinx-mathjax-offline]
  config:
    nb_execution_raise_on_error: true
    nb_execution_timeout: 180
    myst_heading_anchors: 2
    html_static_path: [book/_static]
    html_css_files: [reprolib.css]
    html_theme_options:
      navbar_persistent: []
      home_page_in_toc: true
