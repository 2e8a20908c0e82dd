-- The trades of 10,000 shares or more, and what each was worth.
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

SELECT ts, symbol, price * volume AS notional FROM trades WHERE volume >= 10000;
