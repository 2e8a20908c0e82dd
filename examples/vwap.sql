-- The volume-weighted price of each share's last five minutes, at every trade.
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

SELECT ts, symbol, SUM(price * volume) OVER w / SUM(volume) OVER w AS vwap
FROM trades WINDOW w AS (PARTITION BY symbol ORDER BY ts RANGE INTERVAL '5' MINUTE PRECEDING);
