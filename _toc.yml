format: jb-book
root: book/welcome
parts:
  - caption: The paper
    chapters:
      - file: notebooks/introduction
      - file: notebooks/oracle_risk
  - caption: Beyond the paper
    chapters:
      - file: notebooks/stock_returns
      - file: notebooks/your_data
