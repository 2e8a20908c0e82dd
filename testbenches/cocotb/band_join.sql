CREATE STREAM s (t INT, n INT, WATERMARK FOR t AS t);
SELECT a.t AS earlier, b.t AS later FROM s a JOIN s b ON a.n BETWEEN b.n - 1 AND b.n + 1 AND b.t - a.t BETWEEN 1 AND 60;
