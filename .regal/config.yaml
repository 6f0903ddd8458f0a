rules:
  idiomatic:
    # The layout is the public one: site/ holds package remit.site, and stock/ the stock packages.
    directory-package-mismatch:
      level: ignore
  imports:
    unresolved-reference:
      # Data files, and an operator's own rules, which the stock bundle does not have.
      except-paths: [data.stock, data.site, "data.site.*", "data.stock.*", data.remit.site, data.remit.site.*]
  performance:
    with-outside-test-context:
      ignore:
        # Tests share helpers that set the input, which Regal does not count as tests.
        files: ["*_test.rego"]
  style:
    external-reference:
      # setting() exists to look in three places, so that no rule has to.
      max-allowed: 4
    # Rules are grouped by topic, so that a permit stands beside the refusals that bound it.
    messy-rule:
      level: ignore
