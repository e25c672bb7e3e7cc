CREATE TABLE accounts (name text PRIMARY KEY, balance int NOT NULL);
INSERT INTO accounts VALUES ('ana', 100), ('bo', 100);
CREATE TABLE orders (id serial PRIMARY KEY, reference text NOT NULL);
CREATE TABLE claims (reference text PRIMARY KEY, done boolean NOT NULL DEFAULT false, until timestamptz);
