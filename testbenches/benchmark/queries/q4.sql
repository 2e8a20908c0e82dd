CREATE STREAM trades (t INT, symbol CHAR(4), price INT, volume INT, WATERMARK FOR t AS t);
SELECT 0.5 * price + 0.25 * LAG(price, 1) OVER w + 0.125 * (LAG(price, 2) OVER w + LAG(price, 3) OVER w) AS weighted
FROM trades WHERE symbol = 'ACME' WINDOW w AS (ORDER BY t);
