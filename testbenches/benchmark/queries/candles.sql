CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,4), volume BIGINT, venue VARCHAR, WATERMARK FOR ts AS ts
);
SELECT window_start, symbol, FIRST_VALUE(price) AS opened, MAX(price) AS high, MIN(price) AS low,
  LAST_VALUE(price) AS closed, SUM(volume) AS shares, SUM(price * volume) / SUM(volume) AS mean_price
FROM trades [SIZE 10 ADVANCE 10 TIME] GROUP BY symbol HAVING COUNT(*) > 4;
