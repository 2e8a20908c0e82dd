-- How far the middle of the quote lies from each trade's price, five seconds on.
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

CREATE STREAM quotes (
  ts TIMESTAMP(3), symbol VARCHAR, bid DECIMAL(10,2), ask DECIMAL(10,2),
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/quotes.csv');

SELECT t.ts, t.symbol, t.price, (q.bid + q.ask) * 0.5 - t.price AS mark_out
FROM trades t ASOF JOIN quotes q ON t.symbol = q.symbol AND t.ts + INTERVAL '5' SECOND >= q.ts;
