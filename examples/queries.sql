-- Questions for the evidence store. docs/formats.md lists its tables.
-- sqlite3 -readonly .git/prefpolicy/evidence.sqlite3 < examples/queries.sql

-- Whose mail do you ignore most?
SELECT sender, sum(outcome = 'ignore') AS ignored, count(*) AS total
FROM items GROUP BY sender HAVING ignored ORDER BY ignored DESC LIMIT 10;

-- Where did the evidence come from?
SELECT sources.path, count(*) FROM events JOIN sources ON sources.id = source_id GROUP BY 1;

-- What did a language model find?
SELECT lessons.text, quotes.excerpt, messages.origin
FROM lessons JOIN quotes ON quotes.lesson = lessons.id
LEFT JOIN messages ON messages.id = quotes.message
WHERE lessons.confirmed;
