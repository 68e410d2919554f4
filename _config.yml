title: reprolib
author: the reprolib contributors
copyright: "2026–2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, notebooks, out.ipynb, results]
bibtex_bibfiles: [book/references.bib]
execute:
  # Chapters are stored with their outputs. Pages that read result files ask to be run themselves.
  execute_notebooks: "off"
parse:
  myst_enable_extensions: [colon_fence, dollarmath]
sphinx:
  extra_extensions: [sphinx-mathjax-offline]
  local_extensions: {encrypted_kernels: book/_ext, no_thebe: book/_ext}
  config:
    nb_execution_raise_on_error: true
    nb_execution_timeout: 180
    nb_eval_name_regex: ".+"
    myst_heading_anchors: 3
    bibtex_default_style: plain
    bibtex_reference_style: author_year
    html_context: {default_mode: auto}
    html_static_path: [book/_static]
    html_css_files: [reprolib.css]
    html_theme_options:
      navbar_persistent: []
      home_page_in_toc: true
