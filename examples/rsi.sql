-- The relative strength index of 14 trades, with Wilder's smoothing.
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

CREATE VIEW moves AS
SELECT ts, symbol, price - LAG(price) OVER (PARTITION BY symbol ORDER BY ts) AS move FROM trades;

SELECT ts, symbol,
       ROUND(100 * EMA(GREATEST(move, 0), 1.0 / 14) OVER w / NULLIF(EMA(ABS(move), 1.0 / 14) OVER w, 0), 1) AS rsi
FROM moves WINDOW w AS (PARTITION BY symbol ORDER BY ts);
