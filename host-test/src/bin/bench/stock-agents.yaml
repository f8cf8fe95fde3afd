# The nearest that the stock processors come to genai and genai_redact on the agent recordings. They
# cannot price a call, count it once, or judge a key that is not listed.
processors:
  transform:
    error_mode: ignore
    trace_statements:
      - set(span.attributes["gen_ai.operation.name"], "chat") where span.attributes["openinference.span.kind"] == "LLM"
      - set(span.attributes["gen_ai.operation.name"], "execute_tool") where span.attributes["openinference.span.kind"] == "TOOL"
      - set(span.attributes["gen_ai.operation.name"], "invoke_agent") where span.attributes["openinference.span.kind"] == "AGENT"
      - set(span.attributes["gen_ai.provider.name"], span.attributes["gen_ai.system"]) where span.attributes["gen_ai.system"] != nil
      - set(span.attributes["gen_ai.provider.name"], span.attributes["llm.provider"]) where span.attributes["llm.provider"] != nil
      - set(span.attributes["gen_ai.response.model"], span.attributes["llm.model_name"]) where span.attributes["llm.model_name"] != nil
      - set(span.attributes["gen_ai.tool.name"], span.attributes["tool.name"]) where span.attributes["tool.name"] != nil
      - set(span.attributes["gen_ai.usage.input_tokens"], span.attributes["llm.token_count.prompt"]) where span.attributes["llm.token_count.prompt"] != nil
      - set(span.attributes["gen_ai.usage.output_tokens"], span.attributes["llm.token_count.completion"]) where span.attributes["llm.token_count.completion"] != nil
      - set(span.attributes["gen_ai.usage.cache_read.input_tokens"], span.attributes["llm.token_count.prompt_details.cache_read"]) where span.attributes["llm.token_count.prompt_details.cache_read"] != nil
      - set(span.attributes["gen_ai.usage.input_tokens"], span.attributes["gen_ai.usage.prompt_tokens"]) where span.attributes["gen_ai.usage.prompt_tokens"] != nil
      - set(span.attributes["gen_ai.usage.output_tokens"], span.attributes["gen_ai.usage.completion_tokens"]) where span.attributes["gen_ai.usage.completion_tokens"] != nil
      - set(span.cache["usage"], ParseJSON(span.attributes["mlflow.chat.tokenUsage"])) where span.attributes["mlflow.chat.tokenUsage"] != nil
      - set(span.attributes["gen_ai.usage.input_tokens"], span.cache["usage"]["input_tokens"]) where span.cache["usage"] != nil
      - set(span.attributes["gen_ai.usage.output_tokens"], span.cache["usage"]["output_tokens"]) where span.cache["usage"] != nil
      - delete_matching_keys(span.attributes, "^(gen_ai\\.system|llm\\.(provider|system|model_name|token_count\\..*)|tool\\.name|gen_ai\\.usage\\.(prompt|completion)_tokens)$")
      - delete_matching_keys(span.attributes, "^(gen_ai\\.(prompt|completion|input|output\\.messages|system_instructions|tool\\.(call\\.(arguments|result)|definitions|description))|(input|output)\\.value|llm\\.(input_messages|output_messages|tools|prompt|invocation_parameters)|tool\\.(description|parameters)|retrieval\\.|embedding\\.embeddings|crew_(tasks|agents|inputs)|mlflow\\.(span(In|Out)puts|chat\\.tools)|gcp\\.vertex\\.agent\\.(llm_|tool_|data)|traceloop\\.entity\\.(in|out)put)")
      - replace_all_patterns(span.attributes, "value", "[\\w.+-]+@[\\w.-]+\\.\\w+|sk-[\\w-]{16,}", "[MASKED]")
      - set(span.status.message, "")
  transform/events:
    trace_statements:
      - delete_matching_keys(spanevent.attributes, "^(exception\\.(message|stacktrace)|gen_ai\\.event\\.content|content|message)$")
