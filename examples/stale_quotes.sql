-- The shares that have had no quote for four seconds.
CREATE STREAM quotes (
  ts TIMESTAMP(3), symbol VARCHAR, bid DECIMAL(10,2), ask DECIMAL(10,2),
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/quotes.csv', 'idle-timeout' = '1 s');

SELECT window_end AS noticed, symbol, MAX(ts) AS last_quote
FROM TABLE(SESSION(TABLE quotes PARTITION BY symbol, DESCRIPTOR(ts), INTERVAL '4' SECOND))
GROUP BY symbol, window_start, window_end;
