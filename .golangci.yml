version: "2"

run:
  timeout: 10m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [depguard, errorlint, nolintlint, revive, unconvert]
  exclusions:
    generated: lax
  settings:
    staticcheck:
      checks: [all, -QF1001, -QF1008, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022] # a negated comparison is also true of NaN
    revive:
      rules:
        - name: context-as-argument
        - name: exported
          arguments: [disable-stuttering-check]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
    # Imports point down: each rule names a layer and those that may not import
    # it. Tests may reach up, to state their cases in SQL.
    depguard:
      rules:
        connect:
          files: ["**/internal/{session,insight,exec,sql,lake,eval,plan,function,text,column,conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/connect}, {pkg: github.com/carbidesql/carbide/internal/ui}]
        session:
          files: ["**/internal/{insight,exec,sql,lake,eval,plan,function,text,column,conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/session}]
        cluster:
          files: ["**/internal/{insight,exec,sql,lake,eval,plan,function,text,column,conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/cluster}]
        insight:
          files: ["**/internal/{exec,sql,lake,eval,plan,function,text,column,conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/insight}]
        exec:
          files: ["**/internal/{sql,lake,eval,plan,function,text,column,conf,metrics,sqlerr}/**", "!$test", "!**/plantest/**"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/exec}]
        sql:
          files: ["**/internal/{lake,eval,plan,function,text,column,conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/sql/}]
        lake:
          files: ["**/internal/{eval,plan,function,text,column,conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/lake}]
        eval:
          files: ["**/internal/{plan,function,text,column,conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/eval}]
        plan:
          files: ["**/internal/{function,text,column,conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/plan}]
        function:
          files: ["**/internal/{text,column,conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/function}]
        text:
          files: ["**/internal/{column,conf,metrics,sqlerr}/**", "!$test"]
          list-mode: lax
          allow: [github.com/carbidesql/carbide/internal/text/civil] # imports nothing, and settings need its zones
          deny: [{pkg: github.com/carbidesql/carbide/internal/text}]
        column:
          files: ["**/internal/{conf,metrics,sqlerr}/**", "!$test"]
          deny: [{pkg: github.com/carbidesql/carbide/internal/column}]
