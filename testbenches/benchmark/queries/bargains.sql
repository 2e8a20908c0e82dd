CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,4), volume BIGINT, venue VARCHAR, WATERMARK FOR ts AS ts
);
CREATE STREAM quotes (
  ts TIMESTAMP(3), symbol VARCHAR, bid DECIMAL(10,4), ask DECIMAL(10,4), shown BIGINT, WATERMARK FOR ts AS ts
);
CREATE VIEW recent AS
SELECT ts, symbol, SUM(price * volume) OVER w / SUM(volume) OVER w AS mean_price
FROM trades WINDOW w AS (PARTITION BY symbol ORDER BY ts ROWS 14 PRECEDING);
SELECT q.ts, q.symbol, (r.mean_price - q.ask) * q.shown AS gain
FROM quotes q ASOF JOIN recent r ON q.symbol = r.symbol AND q.ts >= r.ts WHERE q.ask < r.mean_price;
