-- A running total for each account.
CREATE STREAM payments (t BIGINT, account BIGINT, cents INT, WATERMARK FOR t AS t);

SELECT t, account FROM payments
QUALIFY SUM(cents) OVER (PARTITION BY account ORDER BY t ROWS UNBOUNDED PRECEDING) % 1000 = 0;
