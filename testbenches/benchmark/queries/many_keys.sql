CREATE STREAM ticks (seq BIGINT, stock INT, price INT, volume INT);
SELECT window_end, stock, SUM(volume) AS shares, COUNT(*) AS number
FROM TABLE(TUMBLE(TABLE ticks, DESCRIPTOR(seq), 100000)) GROUP BY window_start, window_end, stock;
