# Stands in for minitest on the load path, loads the real one, and copies each result to the journal, which
# results/journal.go describes.
module FornaxMinitest
  INSIDE = 'FORNAX_TEST_RUNNER'.freeze
  OUTER_RUNNERS = [INSIDE, 'CARGO_MANIFEST_DIR', 'CTEST_INTERACTIVE_DEBUG_MODE', 'MESON_TEST_ITERATION'].freeze
  REPORTS = File.dirname(__dir__)
  KEPT = 32_768

  # One run of minitest, from its beginning to its end.
  class Session
    def initialize
      require 'json' # not earlier, when Bundler may have yet to choose its version
      @id = "#{Process.pid}-#{Time.now.to_f}"
      @journal = File.open(File.join(REPORTS, 'journal'), 'a')
      @tried = {} # whether the last try of each test went well
      @running = {}
      note('begin', runner: 'minitest')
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

    def identify(test)
      file, = test.class.instance_method(test.name).source_location
      # The method of a spec has its position in its name.
      name = "#{test.class}##{test.name.to_s.sub(/\Atest_\d{4}_/, '')}"
      { suite: file && File.expand_path(file), name: clip(name), selector: clip("#{test.class}##{test.name}") }
    end

    def describe(error)
      clip(error.is_a?(Minitest::Assertion) ? error.message : "#{error.class}: #{error.message}")
    end

    def explain(error, file = nil)
      frames = error.backtrace.to_a.grep_v(%r{/(gems|minitest|rubygems)/|minitest\.rb})
      frame = frames.find { |line| File.expand_path(line[/\A[^:]*/]) == file }
      message = describe(error)
      text = [message, *frames.first(10)].join("\n")
      { status: 'failed', message: message, text: clip(text), place: frame.to_s[/\A.*?:\d+/] }
    end

    def outcome(test, file)
      failure = test.failures.find { |raised| !raised.is_a?(Minitest::Skip) }
      return explain(failure.error, file) if failure

      test.failure ? { status: 'skipped', message: clip(test.failure.message) } : { status: 'passed' }
    end

    # Notes one try of a test. A plugin that retries a test shows the reporters only the last.
    def try(test)
      id = identify(test)
      key = [test.class, test.name]
      @running[key] = true
      note('start', id)
      result = yield
      note('result', id.merge(outcome(test, id[:suite]), seconds: test.time, again: @tried.key?(key)))
      @running.delete(key)
      @tried[key] = test.passed? || test.skipped?
      result
    end

    # minitest returns as usual after an Interrupt, and a plugin may report a failure that is no test's.
    def finish(passed: true)
      unexplained = !passed && !@tried.empty? && @tried.values.all?
      note('end') if @running.empty? && !unexplained
    end
  end

  # Stands in front of Minitest.run.
  module Run
    def run(*)
      return super if FornaxMinitest.session

      session = FornaxMinitest.start
      session.mark('begin')
      begin
        super.tap { |passed| session.finish(passed: passed) }
      ensure
        session.mark('end')
      end
    end

    def autorun(*)
      FornaxMinitest.watch_loading
      super
    end
  end

  # Stands in front of each test's run. A test may run others, which are its own business.
  module Test
    def run(*)
      return super if Thread.current[:fornax_in_test]

      begin
        Thread.current[:fornax_in_test] = true
        FornaxMinitest.session.try(self) { super }
      ensure
        Thread.current[:fornax_in_test] = false
      end
    end
  end

  class << self
    attr_reader :session

    def load(feature)
      $LOAD_PATH.reject! { |dir| File.identical?(dir, __dir__) }
      require 'minitest'
      Minitest.singleton_class.prepend(Run) if OUTER_RUNNERS.none? { |name| ENV[name] }
      require feature
    end

    def start
      ENV[INSIDE] = 'minitest'
      @session = Session.new
      Minitest::Test.prepend(Test)
      note_focus
      narrow
      @session
    end

    # minitest runs nothing if an error ends the loading of the tests.
    def watch_loading
      return if @watching

      @watching = true
      at_exit do
        error = $! # rubocop:disable Style/SpecialGlobalVars
        next if @session || !(error.is_a?(ScriptError) || error.is_a?(StandardError))

        session = Session.new
        session.note('broken', session.explain(error).merge(name: 'the tests of minitest'))
        session.finish
      end
    end

    # The plugin minitest-focus keeps the focused tests' names.
    def note_focus
      return unless Minitest::Test.class_variable_defined?(:@@filtered_names)

      focused = Minitest::Test.class_variable_get(:@@filtered_names).first
      @session.note('focus', place: @session.clip(focused)) if focused
    end

    def narrow
      settings = File.join(REPORTS, 'settings.json')
      words = File.exist?(settings) && JSON.parse(File.read(settings, encoding: 'UTF-8'))['only']['minitest']
      return unless words

      chosen = Regexp.new(words.first[%r{\A--name=/(.*)/\z}m, 1])
      filter = Module.new { define_method(:runnable_methods) { super().select { |m| chosen.match?("#{self}##{m}") } } }
      Minitest::Test.singleton_class.prepend(filter)
    end
  end
end
