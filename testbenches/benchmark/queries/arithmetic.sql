CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,4), volume BIGINT, venue VARCHAR, WATERMARK FOR ts AS ts
);
SELECT ts, symbol, volume * price AS worth, price < 50 AS is_cheap,
  CASE WHEN volume > 5000 THEN 'large' WHEN volume % 100 = 0 THEN 'even' ELSE 'broken' END AS size
FROM trades WHERE symbol <> 'CORE' AND venue NOT IN ('D', 'P');
