-- A candle for each share and minute, with its volume-weighted price.
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

SELECT window_start, symbol,
       FIRST_VALUE(price) AS opened, MAX(price) AS high, MIN(price) AS low, LAST_VALUE(price) AS closed,
       SUM(price * volume) / SUM(volume) AS vwap
FROM TABLE(TUMBLE(TABLE trades, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, symbol;
