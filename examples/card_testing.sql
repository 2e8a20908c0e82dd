-- A stolen card is tried with a few tiny payments, and then used for a large one, all within ten minutes.
CREATE STREAM payments (ts TIMESTAMP(0), card VARCHAR, amount DECIMAL(8,2), WATERMARK FOR ts AS ts)
  WITH ('path' = 'data/payments.csv');

SELECT * FROM payments MATCH_RECOGNIZE (
  PARTITION BY card ORDER BY ts
  MEASURES FIRST(ts) AS began, COUNT(PROBE.amount) AS probes, STRIKE.amount AS taken
  PATTERN (PROBE{3,} STRIKE) WITHIN INTERVAL '10' MINUTE
  DEFINE PROBE AS amount < 2, STRIKE AS amount > 100 * MAX(PROBE.amount)
);
