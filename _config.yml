title: Estimating Ability
author: the irtlib contributors
only_build_toc_files: true
exclude_patterns: [".*", "**/.ipynb_checkpoints", _build, benchmarks, build, data, irtlib, tests]

execute:
  execute_notebooks: force
  timeout: 300

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

bibtex_bibfiles: [book/references.bib]

html:
  home_page_in_navbar: true
  use_multitoc_numbering: true
  extra_footer: Text under CC BY 4.0, code under the MIT licence. Each data set keeps its own terms.

launch_buttons:
  binderhub_url: ""

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
    - sphinx_exercise
    - sphinx_proof
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_default_style: plain
    bibtex_reference_style: author_year
    html_css_files: [book.css]
    html_show_copyright: false
    html_show_search_summary: false  # it fetches each page, which a browser forbids on disk
    html_static_path: [book/_static]
    html_context:
      default_mode: light
    html_theme_options:
      navbar_persistent: []  # with the default, the sidebar's button does nothing
    math_number_all: true
    myst_heading_anchors: 3
    napoleon_use_ivar: true
    napoleon_use_param: false
    napoleon_use_rtype: false
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
