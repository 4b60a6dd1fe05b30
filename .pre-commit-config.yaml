# The local hooks run the tools of the active environment: pip install -e ".[dev]"
repos:
  - repo: https://github.com/pre-commit/pre-commit-hooks
    rev: v5.0.0
    hooks:
      - id: check-added-large-files
      - id: check-toml
      - id: end-of-file-fixer
      - id: trailing-whitespace
  - repo: local
    hooks:
      - { id: ruff, name: ruff, entry: ruff check --fix, language: system, types: [python] }
      - { id: format, name: format, entry: ruff format, language: system, types: [python] }
      - { id: codespell, name: codespell, entry: codespell, language: system, types: [text] }
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^skgcl/
        pass_filenames: false
      - id: layers
        name: layers
        entry: lint-imports
        language: system
        files: ^skgcl/
        pass_filenames: false
