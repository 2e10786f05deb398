SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.varsmith_events (
    owner text NOT NULL,
    number integer NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.varsmith_format (
    number integer NOT NULL
);
CREATE TABLE public.varsmith_states (
    owner text NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.varsmith_versions (
    owner text NOT NULL,
    number integer NOT NULL,
    digest text NOT NULL,
    content text NOT NULL
);
INSERT INTO public.varsmith_events VALUES ('sample/app', 1, '{"time":"2026-12-25T20:29:26Z","who":"ci","action":"apply","version":1,"digest":"aa3d82f783e868b33ab464372c5dad96f350ca26fca4273cdf61064fa9d2caef"}');
INSERT INTO public.varsmith_events VALUES ('sample/app', 2, '{"time":"2026-12-25T20:29:26Z","who":"ci","action":"apply","version":2,"digest":"2c41f6a4ce6619e511d1e16d52690abb4b0959bcae6f04aace19ccc95a71760c"}');
INSERT INTO public.varsmith_format VALUES (1);
INSERT INTO public.varsmith_states VALUES ('sample/app', '{"active":"2c41f6a4ce6619e511d1e16d52690abb4b0959bcae6f04aace19ccc95a71760c","key":"8970ba14","targets":{"file out.tfvars":{"spec":{"file":{"path":"out.tfvars"}},"namespace":"sample"}}}');
INSERT INTO public.varsmith_versions VALUES ('sample/app', 1, 'aa3d82f783e868b33ab464372c5dad96f350ca26fca4273cdf61064fa9d2caef', '{"number":1,"digest":"aa3d82f783e868b33ab464372c5dad96f350ca26fca4273cdf61064fa9d2caef","created":"2026-12-25T20:29:26Z","module":"4ab7fd3afebad89d847185d22f6c11cd8c4ce3123423117030099d39c8b7727b","files":{"main.tf":"1ade"},"values":{"size":{"json":"1","origin":"stack sample/app, varsmith.yaml:11"},"tags":{"json":"{\"café\":\"${x}\"}","origin":"stack sample/app, varsmith.yaml:14"},"token":{"sealed":"8970ba14:yKpfiAVC22FONr49B6BnAy3FWG8eV3IcbHBd56VXPKjJdkMQatz5iOA=","digest":"62050d49931e607a45658105741d83681fc9c4fefa1f00cf6eb60acc59d3936d","origin":"stack sample/app, varsmith.yaml:16"}}}');
INSERT INTO public.varsmith_versions VALUES ('sample/app', 2, '2c41f6a4ce6619e511d1e16d52690abb4b0959bcae6f04aace19ccc95a71760c', '{"number":2,"digest":"2c41f6a4ce6619e511d1e16d52690abb4b0959bcae6f04aace19ccc95a71760c","created":"2026-12-25T20:29:26Z","module":"4ab7fd3afebad89d847185d22f6c11cd8c4ce3123423117030099d39c8b7727b","files":{"main.tf":"1ade"},"values":{"size":{"json":"2","origin":"stack sample/app, varsmith.yaml:11"},"tags":{"json":"{\"café\":\"${x}\"}","origin":"stack sample/app, varsmith.yaml:14"},"token":{"sealed":"8970ba14:Yv87Lri5bqSCMhnEc4ef+lltlycpLurTkx2YSMgsrTl1cXiky8XIWrdO","digest":"a0e6ba66e55019b24667d2c212f14e11d622c5879fcefbce119b2f622eb57052","origin":"stack sample/app, varsmith.yaml:16"}}}');
ALTER TABLE ONLY public.varsmith_events
    ADD CONSTRAINT varsmith_events_pkey PRIMARY KEY (owner, number);
ALTER TABLE ONLY public.varsmith_format
    ADD CONSTRAINT varsmith_format_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.varsmith_states
    ADD CONSTRAINT varsmith_states_pkey PRIMARY KEY (owner);
ALTER TABLE ONLY public.varsmith_versions
    ADD CONSTRAINT varsmith_versions_owner_digest_key UNIQUE (owner, digest);
ALTER TABLE ONLY public.varsmith_versions
    ADD CONSTRAINT varsmith_versions_pkey PRIMARY KEY (owner, number);
