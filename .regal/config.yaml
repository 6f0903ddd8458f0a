rules:
  idiomatic:
    # The layout is the public one: site/ holds package remit.site, and stock/ the stock packages.
    directory-package-mismatch:
      level: ignore
  imports:
    unresolved-import:
      # An operator's own rules, which the stock bundle does not have.
      except-imports: [data.remit.site]
    unresolved-reference:
      # Data files, and the operator's rules again.
      except-paths: [data.stock, data.site, "data.site.*", "data.stock.*", data.remit.site.*]
