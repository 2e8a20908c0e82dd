-- Trades outside the Bollinger bands: two deviations from the mean of the share's last 20 prices.
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

SELECT ts, symbol, price, AVG(price) OVER w AS middle, ROUND(2 * STDDEV_POP(price) OVER w, 4) AS reach
FROM trades WINDOW w AS (PARTITION BY symbol ORDER BY ts ROWS 19 PRECEDING)
QUALIFY COUNT(*) OVER w = 20 AND ABS(price - middle) > reach;
