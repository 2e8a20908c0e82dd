-- MACD of 12 and 26 trades, and its signal line of 9. An average of n values has an alpha of 2 / (n + 1).
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

CREATE VIEW lines AS
SELECT ts, symbol, EMA(price, 2.0 / 13) OVER w - EMA(price, 2.0 / 27) OVER w AS macd
FROM trades WINDOW w AS (PARTITION BY symbol ORDER BY ts);

SELECT ts, symbol, ROUND(macd, 5) AS macd, ROUND(EMA(macd, 0.2) OVER (PARTITION BY symbol ORDER BY ts), 5) AS signal
FROM lines;
