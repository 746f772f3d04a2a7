format: jb-book
root: book/welcome
parts:
  - caption: Start
    chapters:
      - file: notebooks/a_tour
      - file: book/notation
      - file: book/background
  - caption: I Estimation
    numbered: 1
    chapters:
      - file: notebooks/item_response_models
      - file: notebooks/maximum_likelihood
      - file: notebooks/the_em_algorithm
      - file: notebooks/calibrating_a_real_test
  - caption: II Information
    numbered: 1
    chapters:
      - file: notebooks/fisher_information
      - file: notebooks/kullback_leibler_divergence
      - file: notebooks/shannon_entropy
  - caption: III Sparse data
    numbered: 1
    chapters:
      - file: notebooks/from_em_to_variational_inference
      - file: notebooks/the_two_parameter_model_on_a_sparse_log
      - file: notebooks/factorization
      - file: notebooks/item_features_and_new_questions
      - file: notebooks/splits_stopping_and_learning_curves
  - caption: IV Adaptive testing
    numbered: 1
    chapters:
      - file: notebooks/maximum_information
      - file: notebooks/global_information
      - file: notebooks/exposure_and_content
      - file: notebooks/cognitive_diagnosis
      - file: notebooks/adaptive_diagnosis
      - file: notebooks/from_a_log_to_a_live_test
  - caption: V Beyond the basic model
    numbered: 1
    chapters:
      - file: notebooks/populations_linking_and_fairness
      - file: notebooks/partial_credit
      - file: notebooks/ability_that_changes
      - file: notebooks/several_abilities_at_once
  - caption: Appendices
    chapters:
      - file: notebooks/faster_and_steadier_em
  - caption: Reference
    chapters:
      - file: notebooks/your_own_data
      - file: book/teaching
      - file: book/reference/index
        sections:
          - file: book/reference/reading
          - file: book/reference/em
          - file: book/reference/populations
          - file: book/reference/diagnosis
          - file: book/reference/sparse
          - file: book/reference/dynamic
          - file: book/reference/experiments
          - file: book/reference/adaptive
          - file: book/reference/report
          - file: book/reference/trust
          - file: book/reference/explore
          - file: book/reference/command_line
          - file: book/reference/files_and_limits
      - file: notebooks/published_results
      - file: book/benchmarks
      - file: book/data
      - file: book/glossary
      - file: book/contributing
      - file: book/bibliography
