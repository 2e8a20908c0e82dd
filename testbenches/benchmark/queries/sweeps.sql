CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,4), volume BIGINT, venue VARCHAR, WATERMARK FOR ts AS ts
);
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES FIRST(RISE.ts) AS since, COUNT(RISE.price) AS rises, MAX(RISE.price) AS peak, SUM(RISE.volume) AS bought
  PATTERN (RISE{2,} FALL)
  DEFINE RISE AS price > PREV(price), FALL AS price < PREV(price)
);
