require 'json'
require 'set'

# Loaded by RSpec before the specs. It copies each result to the journal, which results/journal.go describes.
module FornaxAcquireExec
  INSIDE = 'FORNAX_TEST_RUNNER'.freeze
  KEPT = 32_768

  # Finds the focus by which a run is filtered.
  module Focus
    # The tags that focus a run. Configuration adds those that the specs name.
    def self.known_tags
      @known_tags ||= %i[focus focused]
    end

    def self.marked?(item)
      tags = known_tags & RSpec.configuration.inclusion_filter.rules.keys
      tags.any? { |tag| item.metadata[tag] }
    end

    # A focused example, if one without a focus is left out.
    def self.hiding_example
      chosen = RSpec.world.all_example_groups.flat_map(&:filtered_examples)
      left_out = RSpec.world.all_examples - chosen
      chosen.find { |example| marked?(example) } unless left_out.all? { |example| marked?(example) }
    end

    # The outermost place that marks it.
    def self.place
      example = hiding_example
      return unless example

      outermost = example.example_group.parent_groups.reverse.find { |group| marked?(group) } || example
      File.expand_path(outermost.metadata[:location])
    end
  end

  # One RSpec process, from its beginning to its end.
  class Session
    def initialize
      @id = "#{Process.pid}-#{Time.now.to_f}"
      @journal = File.open(File.join(__dir__, 'journal'), 'a')
      @finished = 0
      ENV[INSIDE] = 'rspec'
      note('begin', runner: 'rspec')
      mark('begin')
      pid = Process.pid
      at_exit { mark('end') if Process.pid == pid }
    end

    def mark(word)
      STDOUT.flush
      STDERR.syswrite("# fornax-acquire-exec: #{word}\n")
    end

    def note(event, fields = {})
      @journal.syswrite("#{JSON.generate(fields.merge(session: @id, event: event))}\n")
    end

    def clip(text)
      text = text.to_s.dup.force_encoding('UTF-8').scrub
      text.size <= 2 * KEPT ? text : "#{text[0, KEPT]}\n#{text[-KEPT, KEPT]}"
    end

    def identify(example)
      file = File.expand_path(example.metadata[:rerun_file_path])
      # An example with no description of its own gets one only when it has run.
      described = !example.metadata[:description_args].to_a.empty?
      name = described ? example.full_description : "#{example.example_group.metadata[:full_description]} (unnamed)"
      { suite: file, name: clip(name), selector: example.id }
    end

    def explain(error, file = nil)
      frames = error.backtrace.to_a
      frame = file && frames.find { |line| line.start_with?("#{file}:") }
      message = clip("#{error.class}: #{error.message}".sub(/\ARSpec::Expectations::\w+: /, ''))
      text = [message, *frames.grep_v(%r{/(gems|rspec)/|bin/}).first(10)].join("\n")
      { status: 'failed', message: message, text: clip(text), place: frame.to_s[/\A.*?:\d+/] }
    end

    # Notes the failed tries that came before an example's last, and returns how many there were.
    def note_retries(event, example, test)
      retries = example.metadata[:retry_attempts].to_i
      retries -= 1 if event == :example_failed && retries > 0
      earlier = example.metadata[:retry_exceptions].to_a.first || RuntimeError.new('it failed and was retried')
      retries.times { |tried| note('result', test.merge(explain(earlier, test[:suite]), again: tried > 0)) }
      retries
    end

    def why_skipped(result)
      result.pending_exception ? 'expected failure' : clip(result.pending_message)
    end

    def start(count)
      @expected = count
      place = Focus.place
      note('focus', place: clip(place)) if place
    end

    def outcome(event, example, test)
      case event
      when :example_failed then explain(example.exception, test[:suite])
      when :example_pending then { status: 'skipped', message: why_skipped(example.execution_result) }
      else { status: RSpec.configuration.dry_run? ? 'skipped' : 'passed' }
      end
    end

    def finish(event, example)
      @finished += 1
      test = identify(example)
      retries = note_retries(event, example, test)
      result = outcome(event, example, test).merge(again: retries > 0, seconds: example.execution_result.run_time)
      note('result', test.merge(result))
    end

    def copy(reporter, event, notification)
      return unless reporter.equal?(@outermost ||= reporter) # a spec may make a reporter of its own

      case event
      when :start then start(notification.count)
      when :example_started then note('start', identify(notification.example))
      when :example_passed, :example_failed, :example_pending then finish(event, notification.example)
      when :close then note('end') if @expected && @finished >= @expected
      end
    end
  end

  # Stands in front of RSpec's reporter.
  module Reporter
    def notify(event, notification)
      SESSION.copy(self, event, notification)
      super
    end

    def notify_non_example_exception(error, context)
      SESSION.note('broken', SESSION.explain(error).merge(name: SESSION.clip(context.to_s.lines.first).strip))
      super
    end
  end

  # Stands in front of RSpec's configuration.
  module Configuration
    def filter_run_when_matching(*tags)
      Focus.known_tags.concat(tags.flat_map { |tag| tag.is_a?(Hash) ? tag.keys : tag })
      super
    end
  end

  def self.narrow
    settings = File.join(__dir__, 'settings.json')
    chosen = File.exist?(settings) && JSON.parse(File.read(settings))['only']['rspec']
    return unless chosen

    chosen = chosen.to_set
    is_chosen = ->(id, metadata) { chosen.include?("#{metadata[:rerun_file_path]}[#{id}]") }
    RSpec.configuration.filter_manager.include_only(scoped_id: is_chosen)
  end

  # A runner that a test starts is that test's business.
  if [INSIDE, 'CARGO_MANIFEST_DIR', 'CTEST_INTERACTIVE_DEBUG_MODE', 'MESON_TEST_ITERATION'].none? { |name| ENV[name] }
    SESSION = Session.new
    RSpec::Core::Reporter.prepend(Reporter)
    RSpec::Core::Configuration.prepend(Configuration)
    narrow
  end
end
