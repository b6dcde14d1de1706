version: "2"

run:
  tests: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/seckill/seckill]

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - forbidigo
    - gocritic
    - godox
    - govet
    - ineffassign
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - staticcheck
    - unconvert
    - unused

  settings:
    errcheck:
      # A command has nowhere to report that it cannot print.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^testing\.(T|B|F|TB)\.Skip(f|Now)?$
          msg: skip through testenv, so that make test lists it and CI fails on it
    gocritic:
      disabled-checks: [mapKey] # tests of untidy input have spaces in their keys on purpose
    nolintlint:
      require-explanation: true
      require-specific: true

    # The architecture's import rules. Tests may cross them to set a scene.
    depguard:
      rules:
        foundations:
          files:
            - "**/internal/sale/**"
            - "**/internal/batch/**"
            - "**/internal/job/**"
            - "**/internal/mysqlpool/**"
            - "**/internal/mysqldsn/**"
            - "**/internal/httpserver/**"
            - "**/internal/environ/**"
            - "**/internal/drawcheck/**"
            - "!$test"
          deny:
            - { pkg: github.com/seckill/seckill, desc: these depend on nothing of ours }
        stored-forms:
          files: ["**/internal/apijson/**", "!$test"]
          list-mode: lax
          allow: [github.com/seckill/seckill/internal/sale]
          deny:
            - { pkg: github.com/seckill/seckill, desc: "the handler and the repo share it, so it knows only the domain" }
        handler:
          files: ["**/internal/handler/**", "!$test"]
          deny:
            - { pkg: github.com/seckill/seckill/internal/repo, desc: handlers reach data through a service }
            - { pkg: gorm.io, desc: handlers reach data through a service }
            - { pkg: github.com/seckill/seckill/internal/lock, desc: locking belongs to the lock service }
        lock-service:
          files: ["**/internal/service/seckill/**", "!$test"]
          deny:
            - { pkg: github.com/seckill/seckill/internal/repo, desc: the lock service stays outside the transaction }
            - { pkg: gorm.io, desc: the lock service stays outside the transaction }
        transactions:
          files: ["**/internal/service/order/**", "**/internal/service/voucher/**", "**/internal/repo/**", "!$test"]
          deny:
            - { pkg: github.com/seckill/seckill/internal/lock, desc: code in a transaction must be unable to release the lock }
        services:
          files: ["**/internal/service/**", "!$test"]
          deny:
            - { pkg: github.com/gin-gonic/gin, desc: services know nothing of HTTP }
        repo:
          files: ["**/internal/repo/**", "!$test"]
          deny:
            - { pkg: github.com/seckill/seckill/internal/service, desc: "services call the repo, never the reverse" }
        lock:
          files: ["**/internal/lock/**", "!$test"]
          deny:
            - { pkg: github.com/seckill/seckill/internal/sale, desc: locks know nothing of sales }
            - { pkg: github.com/seckill/seckill/internal/repo, desc: locks know nothing of sales }
            - { pkg: github.com/seckill/seckill/internal/service, desc: locks know nothing of sales }
        examples:
          files: ["**/examples/**", "!$test"]
          deny:
            - { pkg: github.com/seckill/seckill, desc: an example can be copied out and run alone }
        shipped:
          files:
            - "**/cmd/api/**"
            - "**/internal/**"
            - "**/migrations/**"
            - "!**/internal/testenv/**"
            - "!**/internal/lock/locktest/**"
            - "!**/internal/repo/repotest/**"
            - "!**/loadtest/**"
            - "!$test"
          deny:
            - { pkg: github.com/seckill/seckill/tools, desc: "the tools are never linked into the service, and the lab is broken on purpose" }
            - { pkg: github.com/seckill/seckill/loadtest, desc: test code is never linked into the service }
            - { pkg: github.com/seckill/seckill/internal/testenv, desc: test code is never linked into the service }
            - { pkg: github.com/seckill/seckill/internal/lock/locktest, desc: test code is never linked into the service }
            - { pkg: github.com/seckill/seckill/internal/repo/repotest, desc: test code is never linked into the service }
        independent-judges:
          # The lock benchmark alone calls the code that it measures.
          files: ["**/loadtest/**", "**/tools/chaos/**", "**/tools/harness/**", "**/tools/bench/**", "!**/tools/bench/locks_alone.go", "!$test"]
          list-mode: lax
          allow: # these judge nothing
            - github.com/seckill/seckill/internal/testenv
            - github.com/seckill/seckill/internal/environ
            - github.com/seckill/seckill/internal/mysqldsn
          deny:
            - { pkg: github.com/seckill/seckill/internal, desc: a judge that shared the service's code would share its bugs }

  exclusions:
    rules:
      - path: _test\.go$
        linters: [errcheck]
        text: "Close` is not checked"
