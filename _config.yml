title: Estimating Ability
author: the irtlib contributors
only_build_toc_files: true
exclude_patterns: [".*", "**/.ipynb_checkpoints", _build, benchmarks, build, data, irtlib, lab, tests]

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

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: estimating-ability.tex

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
  local_extensions:
    book.extensions.downloads: .
    book.extensions.printed: .
    book.extensions.searching: .
    book.extensions.site_rules: .
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_default_style: surname_first
    bibtex_reference_style: author_year
    html_css_files: [book.css]
    html_domain_indices: false
    html_favicon: book/_static/icon.svg
    html_js_files: [book.js]
    html_show_copyright: false
    html_show_search_summary: false  # it fetches each page, which a browser forbids on disk
    html_static_path: [book/_static]
    html_context:
      default_mode: light
    html_theme_options:
      navbar_persistent: []  # with the default, the sidebar's button does nothing
    latex_additional_files: [book/extensions/printed.sty]
    latex_logo: book/_static/cover.png
    latex_domain_indices: false
    latex_elements:
      extraclassoptions: openany,oneside
      figure_align: "!htbp"
      fncychap: ""
      fontpkg: |
        \usepackage{mathpazo}
        \usepackage[no-math]{fontspec}
        \setmainfont{TeX Gyre Pagella}
        \setsansfont{TeX Gyre Heros}[Scale=0.92]
        \setmonofont{DejaVu Sans Mono}[Scale=0.85, HyphenChar=None]
      maketitle: \booktitlepage
      passoptionstopackages: |
        \PassOptionsToPackage{no-math}{fontspec}
        \PassOptionsToPackage{hypertexnames=false}{hyperref}  % or links go by LaTeX's own numbers
      papersize: a4paper
      preamble: \usepackage{printed}
      printindex: ""
      sphinxsetup: >-
        hmargin=2.6cm, vmargin=2.6cm, TitleColor={HTML}{222222}, InnerLinkColor={HTML}{0068A3},
        OuterLinkColor={HTML}{0068A3}, VerbatimColor={HTML}{F6F8FA}, VerbatimBorderColor={HTML}{D8DDE3},
        verbatimhintsturnover=false, TableRowColorOdd={HTML}{F3F5F7}, TableRowColorEven={HTML}{FFFFFF},
        TableRowColorHeader={HTML}{E4EAEF}
    latex_use_xindy: false
    myst_heading_anchors: 3
    napoleon_use_ivar: true
    napoleon_use_param: false
    napoleon_use_rtype: false
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    prf_realtyp_to_countertyp:  # one count for all, so that a number says where to look
      algorithm: theorem
      assumption: theorem
      corollary: theorem
      definition: theorem
      example: theorem
      lemma: theorem
      proposition: theorem
      remark: theorem
