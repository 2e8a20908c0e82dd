-- Realised volatility of each share and minute: the root of the sum of its squared log returns, in basis points.
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

CREATE VIEW returns AS
SELECT ts, symbol, LN(price / LAG(price) OVER (PARTITION BY symbol ORDER BY ts)) AS r FROM trades;

SELECT window_end, symbol, ROUND(10000 * SQRT(SUM(r * r)), 1) AS bps FROM returns [SIZE 60 TIME] GROUP BY symbol;
