CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,4), volume BIGINT, venue VARCHAR, WATERMARK FOR ts AS ts
);
CREATE STREAM quotes (
  ts TIMESTAMP(3), symbol VARCHAR, bid DECIMAL(10,4), ask DECIMAL(10,4), shown BIGINT, WATERMARK FOR ts AS ts
);
SELECT t.ts, t.symbol, t.price - q.bid AS premium
FROM trades t ASOF LEFT JOIN quotes q ON t.symbol = q.symbol AND t.ts >= q.ts WHERE t.volume > 200;
