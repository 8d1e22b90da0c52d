# Three refusals in a row, with no hint of how long to wait.
script:
  - { status: 429, times: 3 }
