-- A fall of at least two days, and the recovery after it. The next V may start on this one's last day.
CREATE STREAM closes (day DATE, ticker VARCHAR, price DECIMAL(8,2), WATERMARK FOR day AS day)
  WITH ('path' = 'data/closes.csv');

SELECT * FROM closes MATCH_RECOGNIZE (
  PARTITION BY ticker ORDER BY day
  MEASURES PEAK.day AS began, LAST(RISE.day) AS ended, PEAK.price - MIN(FALL.price) AS depth
  AFTER MATCH SKIP TO LAST RISE
  PATTERN (PEAK FALL{2,} RISE+)
  DEFINE FALL AS price < PREV(price), RISE AS price > PREV(price)
);
